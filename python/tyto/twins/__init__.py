"""PyTorch twins of tyto's networks: their check, their speed peer, and the way onto a GPU."""
