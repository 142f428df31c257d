"""Files as bytes and as text: finding inputs, and claiming and publishing outputs."""
