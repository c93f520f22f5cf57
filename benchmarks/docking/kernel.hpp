// Scores poses of a rigid ligand against a protein: poses x ligand atoms x protein atoms, in
// branchy float arithmetic. The gradient is with respect to every pose and every protein atom.
#pragma once

#include "../uniform.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <vector>

namespace docking {

struct Species {
  float radius, charge, greasiness;
};

struct LigandAtom {
  float x, y, z;
  int species;
};

/// The variables are the protein's x, y and z arrays, then three angles and a shift for each pose.
struct Docking {
  int poses, protein_atoms;
  std::vector<LigandAtom> ligand;
  std::vector<Species> species;
  std::vector<float> radius, charge, greasiness;
};

inline float pair_energy(float distance, Species a, Species b) {
  const float gap = distance - (a.radius + b.radius);
  float energy = 0;
  if (gap < 0)
    energy += 12 * gap * gap;
  if (gap < 6) {
    const float fade = gap < 0 ? 1 : 1 - gap / 6;
    energy += 30 * a.charge * b.charge * fade * fade / (1 + distance);
  }
  if (a.greasiness > 0 && b.greasiness > 0 && gap < 3)
    energy -= (a.greasiness + b.greasiness) * (gap < 0.5F ? 1 : (3 - gap) / 2.5F);
  return energy;
}

inline void rotate(float angle, float &a, float &b) {
  const float sine = std::sin(angle), cosine = std::cos(angle), old = a;
  a = cosine * a - sine * b;
  b = sine * old + cosine * b;
}

struct Protein {
  const float *radius, *charge, *greasiness;
};

/// A saturating function of the energy of one pose.
inline float score_pose(std::span<const LigandAtom> ligand, const Species *species, Protein protein,
                        size_t atoms, const float *variables, long index) {
  const float *px = variables, *py = px + atoms, *pz = py + atoms, *poses = pz + atoms;
  const float *pose = poses + 6L * index;
  float energy = 0;
  for (LigandAtom atom : ligand) {
    rotate(pose[0], atom.y, atom.z);
    rotate(pose[1], atom.z, atom.x);
    rotate(pose[2], atom.x, atom.y);
    const Species own = species[atom.species];
    for (size_t other = 0; other < atoms; ++other) {
      const float dx = atom.x + pose[3] - px[other], dy = atom.y + pose[4] - py[other],
                  dz = atom.z + pose[5] - pz[other];
      energy +=
          pair_energy(std::sqrt(dx * dx + dy * dy + dz * dz), own,
                      {protein.radius[other], protein.charge[other], protein.greasiness[other]});
    }
  }
  return std::asinh(energy / 100);
}

inline float score_pose(const Docking &problem, const float *variables, int index) {
  return score_pose(problem.ligand, problem.species.data(),
                    {problem.radius.data(), problem.charge.data(), problem.greasiness.data()},
                    problem.protein_atoms, variables, index);
}

inline float score_by_loop(const Docking &problem, const float *variables) {
  float total = 0;
#pragma omp parallel for reduction(+ : total)
  for (int index = 0; index < problem.poses; ++index)
    total += score_pose(problem, variables, index);
  return total;
}

/// The same sum, with a task for each few poses.
inline float score_by_tasks(const Docking &problem, const float *variables) {
  constexpr int poses_per_task = 32;
  std::vector<float> scores(problem.poses);
#pragma omp parallel
#pragma omp single
  for (int first = 0; first < problem.poses; first += poses_per_task) {
#pragma omp task
    for (int index = first; index < std::min(first + poses_per_task, problem.poses); ++index)
      scores[index] = score_pose(problem, variables, index);
  }
  return std::accumulate(scores.begin(), scores.end(), 0.0F);
}

inline Docking make_problem(int poses) {
  constexpr int protein_atoms = 960, ligand_atoms = 24;
  Docking problem{poses,
                  protein_atoms,
                  {},
                  {{1.2F, 0.3F, 0}, {1.7F, 0, 0.4F}, {1.5F, -0.4F, 0}, {1.8F, 0.1F, 0.7F}},
                  uniform<float>(protein_atoms, 1.2, 1.9, 1),
                  uniform<float>(protein_atoms, -0.5, 0.5, 2),
                  uniform<float>(protein_atoms, -0.5, 0.8, 3)};
  const auto places = uniform<float>(3L * ligand_atoms, -4, 4, 4);
  for (size_t i = 0; i < ligand_atoms; ++i)
    problem.ligand.push_back(
        {places[3 * i], places[3 * i + 1], places[3 * i + 2], static_cast<int>(i % 4)});
  return problem;
}

inline std::vector<float> make_variables(const Docking &problem) {
  auto variables = uniform<float>(3L * problem.protein_atoms, -16, 16, 5);
  for (const float value : uniform<float>(6L * problem.poses, -3, 3, 6))
    variables.push_back(value);
  return variables;
}

} // namespace docking
