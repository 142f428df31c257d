"""Running tasks, in this process or on Ray. Ray is imported only here."""
