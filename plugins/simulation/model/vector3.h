// Three-dimensional vectors in single precision.
#pragma once

#include <array>
#include <cmath>

namespace quadrille::simulation {

struct Vector3 {
  float x = 0, y = 0, z = 0;
};

inline Vector3 operator+(const Vector3& a, const Vector3& b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
inline Vector3 operator-(const Vector3& a, const Vector3& b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
inline Vector3 operator*(float factor, const Vector3& a) { return {factor * a.x, factor * a.y, factor * a.z}; }
inline float dot(const Vector3& a, const Vector3& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline Vector3 cross(const Vector3& a, const Vector3& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
inline float norm(const Vector3& a) { return std::sqrt(dot(a, a)); }
inline float transverseNorm(const Vector3& a) { return std::sqrt(a.x * a.x + a.y * a.y); }
inline Vector3 normalise(const Vector3& a) { return (1 / norm(a)) * a; }

/// Returns the global vector whose components are `local` in a frame with the unit vector `axis` as its z axis.
inline Vector3 rotateToAxis(const Vector3& axis, const Vector3& local) {
  const Vector3 first = normalise(cross(axis, std::abs(axis.z) < 0.5F ? Vector3{0, 0, 1} : Vector3{1, 0, 0}));
  return local.x * first + local.y * cross(axis, first) + local.z * axis;
}

inline Vector3 toVector(const std::array<float, 3>& a) { return {a[0], a[1], a[2]}; }
inline std::array<float, 3> toArray(const Vector3& a) { return {a.x, a.y, a.z}; }

}  // namespace quadrille::simulation
