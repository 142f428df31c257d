"""The Pilots Brothers' refrigerator."""
