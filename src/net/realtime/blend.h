// The floats of an interpolated component, and the values between two of them. A client draws with
// this and its server looks back with it, so the two agree to the bit.
#ifndef QUOIN_NET_REALTIME_BLEND_H
#define QUOIN_NET_REALTIME_BLEND_H

#include "net/codec/version.h"

#include <quoin/realtime.h>

typedef enum net_motion {
    NET_STRAIGHT,
    NET_ANGLE,
    NET_ROTATION, // one of four in a row
} net_motion;

typedef struct net_float {
    net_node node;
    size_t offset; // in the value
    uint32_t cell; // in its section
    net_motion motion;
} net_float;

// It holds until the schema's description changes.
typedef struct net_blend {
    qn_component component;
    size_t size;
    uint32_t item;
    uint32_t count;
    double teleport;
    net_float floats[QN_MAX_INTERPOLATED_FLOATS];
} net_blend;

// The floats of one value, in the order of its blend.
typedef struct net_pose {
    double at[QN_MAX_INTERPOLATED_FLOATS];
} net_pose;

// Whether the component and its fields can be interpolated, as far as the world alone can tell.
bool qn_net_blend_check(const qn_world *world, const qn_interpolated *declared);

// The schema must be bound to the components as they are now.
bool qn_net_blend_make(const qn_world *world, const net_schema *schema,
                       const qn_interpolated *declared, net_blend *blend);

// Each is false, which is no failure, if the version or the entity lacks the component.
bool qn_net_pose_in(const net_blend *blend, const net_version *version, net_pose *pose);
bool qn_net_pose_of(const qn_world *world, const net_blend *blend, qn_entity entity,
                    net_pose *pose);

// Rounds the pose to what the fields hold, and writes it. The value is marked as changed only if
// it differs. False on failure; an entity that is dead or lacks the component is passed over.
bool qn_net_pose_write(qn_world *world, const net_blend *blend, qn_entity entity, net_pose *pose);

// By their bits, so that a NaN is itself.
bool qn_net_same_float(double a, double b);
bool qn_net_same_pose(const net_blend *blend, const net_pose *a, const net_pose *b);

// Whether the way between two poses is too long for so many ticks, or is not a number.
bool qn_net_is_teleport(const net_blend *blend, const net_pose *from, const net_pose *to,
                        double ticks);

// For a fraction from 0 to 1 of a way that takes so many ticks. A teleport waits for the end.
net_pose qn_net_pose_between(const net_blend *blend, const net_pose *from, const net_pose *to,
                             double fraction, double ticks);

// Brings the four floats of each rotation to unit length.
void qn_net_pose_normalise(const net_blend *blend, net_pose *pose);

// Of the two signs that the rotation at `first` can have in `b`, the one that is nearer to `a`.
double qn_net_nearer_sign(const net_pose *a, const net_pose *b, uint32_t first);

// The turn of at most half a circle that leads from one angle to the other.
double qn_net_short_turn(double from, double to);

#endif
