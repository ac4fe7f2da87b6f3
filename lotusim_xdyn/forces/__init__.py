"""Force models, one file each: parameters, equation and source."""
