"""Each command's help, as a module's docstring, and its options. Nothing here imports a heavy library."""
