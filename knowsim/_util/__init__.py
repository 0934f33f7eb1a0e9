"""What every layer shares: errors, hashing, text, plug-ins, prompts, files and statistics."""
