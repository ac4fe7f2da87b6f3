// Centres the disc under whichever camera looks at it, and lifts it to the surface.

in vec4 vertex;
uniform mat4 worldviewproj_matrix;
uniform vec3 camera_position_object_space;

out gl_PerVertex { vec4 gl_Position; };
out block { vec3 place; vec3 to_eye; } point;

void main()
{
  vec3 eye = camera_position_object_space;
  float scale = max(abs(eye.z - blend.z), 3.0);
  vec2 place = eye.xy + scale * vertex.xy;
  point.place = vec3(place, surface(place, scale * abs(vertex.z)).x);
  point.to_eye = eye - point.place;
  gl_Position = worldviewproj_matrix * vec4(point.place, 1.0);
}
