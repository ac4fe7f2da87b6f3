// The engine's sea, in east-north-up.

const float TAU = 6.28318531;

uniform float sim_time;  // the renderer would take `time` for its own
uniform int count;
uniform vec3 blend;               // its start and its duration, then the level at rest
uniform vec4 waves[$most];        // longest first, in turns: per metre east and north, per second, at 0
uniform vec4 squares[$most / 2];  // two waves each: the squared amplitude before and after the blend

// The height, then its slope to the east and north, then the variance of the slopes left out.
// Waves too short for samples that are `spacing` apart fade away, or they would flicker.
vec4 surface(vec2 place, float spacing)
{
  float x = clamp((sim_time - blend.x) / blend.y, 0.0, 1.0);
  float share = x * x * x * (10.0 + x * (6.0 * x - 15.0));
  vec4 sum = vec4(blend.z, 0.0, 0.0, 0.0);
  for (int i = 0; i < count; ++i)
  {
    vec4 wave = waves[i];
    vec2 square = i % 2 == 0 ? squares[i / 2].xy : squares[i / 2].zw;
    float amplitude = sqrt(max(mix(square.x, square.y, share), 0.0));
    float turns = length(wave.xy);
    float seen = 1.0 - smoothstep(0.3, 0.6, turns * spacing);
    // A graphics card's sine is poor far from zero.
    float angle = TAU * fract(dot(wave.xy, place) - fract(wave.z * sim_time) + wave.w);
    sum.xyz += seen * amplitude * vec3(sin(angle), TAU * cos(angle) * wave.xy);
    float steepness = TAU * turns * amplitude;
    sum.w += (1.0 - seen * seen) * steepness * steepness / 2.0;
  }
  return sum;
}

