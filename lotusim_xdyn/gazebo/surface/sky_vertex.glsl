// Turns a sphere inside out around the camera, beyond the reach of any range sensor.

const float RADIUS = 15000.0;

in vec4 vertex;
uniform mat4 viewproj_matrix;
uniform vec3 camera_position;

out gl_PerVertex { vec4 gl_Position; };
out block { vec3 direction; } ray;

void main()
{
  ray.direction = -normalize(vertex.xyz);
  gl_Position = viewproj_matrix * vec4(camera_position + RADIUS * ray.direction, 1.0);
}
