"""From sampled actions to a searchable database."""
