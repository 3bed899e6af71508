// The pass --check-units, which notes each sum's unit on it, and fails on a sum of two units.

#ifndef UNITS_CHECK_UNITS_H_
#define UNITS_CHECK_UNITS_H_

namespace units {

void RegisterCheckUnits();

}  // namespace units

#endif  // UNITS_CHECK_UNITS_H_
