"""What one board may use."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    """What one board may use; 0 lifts a limit."""

    seconds: float = 0
    nodes: int = 0
    memory_bytes: int = 0
    threads: int = 1  # 0 for whichever cores are idle
