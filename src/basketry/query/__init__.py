"""What a user asks for, turned into numbers that the kernels can act on."""
