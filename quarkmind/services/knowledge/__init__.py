"""Publishing and reading what characters answer from."""
