"""PyTorch twins of tyto's networks: their independent check, their speed peer, and the way onto a GPU."""
