"""What a rig is: its bones, its body, what carries it and how it mirrors."""
