# The sea surface on a square grid, in a north-east-down frame.

std_msgs/Header header
float64 north    # of the first row, m
float64 east     # of the first column, m
float64 spacing  # m
uint32 rows
uint32 columns

# elevation[i * columns + j] is the surface's z at (north + i * spacing, east + j * spacing), in m.
# z points down, so a crest is negative.
float32[] elevation
