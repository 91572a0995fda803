"""Every function, interface and kind of table. Linux only."""
