/* SPDX-License-Identifier: MIT */
#include "libtrace/joints.h"

#include "libtrace/decimal.h"
#include "libtrace/scan.h"

#define PROBES 4

static bool holds(const struct pk_joint *joint, const struct pk_joint *wanted)
{
	return joint->len == wanted->len && memcmp(joint->text, wanted->text, PK_JOINT_SIZE) == 0;
}

/* The place that holds the joint, or else a free one, or else one to take over. */
static uint8_t place_for(const struct pk_joints *joints, const struct pk_joint *wanted)
{
	uint64_t hash = 0;
	unsigned place = 0;

	for (size_t i = 0; i < PK_JOINT_SIZE; i += sizeof(hash))
		hash = (hash + pk_load_word(wanted->text + i)) * 0x9e3779b97f4a7c15;
	for (unsigned probe = 0; probe < PROBES; probe++) {
		/* From 2 to 255, and odd for a joint that opens an object. */
		place = 2 + 2 * (((unsigned)(hash >> 40) + probe) % 127) + (wanted->text[0] == '{');
		if (!joints->table[place].len || holds(&joints->table[place], wanted))
			break;
	}
	return (uint8_t)place;
}

static void put_first(struct pk_guesses *guesses, uint8_t place)
{
	uint8_t moved = place;

	for (size_t i = 0; i < PK_JOINT_GUESSES; i++) {
		uint8_t old = guesses->of[i];

		guesses->of[i] = moved;
		if (old == place)
			break;
		moved = old;
	}
}

struct pk_joint *pk_joints_learn(struct pk_joints *joints, struct pk_guesses *guesses,
				 struct pk_span text, struct pk_span key)
{
	struct pk_joint wanted = { .len = (uint32_t)PK_MIN(text.len, PK_JOINT_SIZE + 1) };
	struct pk_joint *joint;
	uint8_t place;

	memcpy(wanted.text, text.at, PK_MIN(text.len, PK_JOINT_SIZE));
	place = place_for(joints, &wanted);
	joint = &joints->table[place];
	if (!holds(joint, &wanted))
		*joint = wanted;
	joint->closes = !key.at;
	joint->field = key.at ? (uint8_t)pk_field_of(key) : PK_OTHER_FIELD;
	put_first(guesses, place);
	return joint;
}
