"""The library: no terminal, no printing, no knowledge of the simulator."""
