/* SPDX-License-Identifier: MIT */
/*
 * The payloads of NCCL's NVTX ranges, which give a call's group and size. An export has them as
 * JSON, or as a struct behind a header that names its schema.
 */
#include "libtrace/input/database/nsys.h"
#include "libtrace/input/protobuf/values.h"
#include "libtrace/json/value.h"

#define HEADER_SIZE 32
#define SCHEMA_AT 8
/* Of NVTX's types, NCCL's only one of four bytes. */
#define TYPE_INT 5

enum field {
	GROUP,
	GROUP_SIZE,
	BYTES,
	PEER,
	ROOT,
	FIELDS
};

static const char *const field_names[FIELDS] = {
	[GROUP] = "NCCL communicator ID",
	[GROUP_SIZE] = "No. of ranks",
	[BYTES] = "Message size [bytes]",
	[PEER] = "Peer rank",
	[ROOT] = "Root",
};

struct payload {
	uint64_t values[FIELDS];
	bool has[FIELDS];
};

/* A field's layout is twice its offset, plus 1 if it has eight bytes. */
static int note_field(void *context, struct pk_db *db, struct pk_error *err)
{
	struct pk_nsys *nsys = context;
	int64_t schema = pk_db_int_or(db, 0, 0), offset = pk_db_int_or(db, 1, 0) & INT32_MAX;
	bool is_wide = pk_db_int_or(db, 2, 0) != TYPE_INT;

	for (enum field field = 0; field < FIELDS; field++)
		if (pk_span_equals(pk_db_text(db, 3), field_names[field]) &&
		    pk_id_map_set(&nsys->nccl_layouts, schema, field, 2 * offset + is_wide) < 0)
			return pk_fail_nomem(err);
	return 0;
}

int pk_nsys_read_nccl_schemas(struct pk_nsys *nsys, struct pk_db *db, struct pk_error *err)
{
	return pk_db_scan(db, "NVTX_PAYLOAD_SCHEMA_ENTRIES", "?schemaId ?offset ?type ?name", NULL,
			  note_field, nsys, err);
}

static bool read_little_endian(struct pk_span bytes, size_t at, size_t len, uint64_t *number)
{
	if (at + len > bytes.len)
		return false;
	for (*number = 0; len--;)
		*number = *number << 8 | (unsigned char)bytes.at[at + len];
	return true;
}

static void read_struct(const struct pk_nsys *nsys, struct pk_span blob, struct payload *payload)
{
	uint64_t schema;

	if (!read_little_endian(blob, SCHEMA_AT, sizeof(uint32_t), &schema))
		return;
	for (enum field field = 0; field < FIELDS; field++) {
		int64_t layout = pk_id_map_get(&nsys->nccl_layouts, schema, field);

		payload->has[field] =
			layout >= 0 &&
			read_little_endian(blob, HEADER_SIZE + layout / 2, layout % 2 ? 8 : 4,
					   &payload->values[field]);
	}
}

static int read_json(struct pk_span text, struct payload *payload)
{
	struct pk_buf json = { 0 };
	bool is_valid = pk_add_json_checked(&json, text, 0), failed = json.failed;

	for (enum field field = 0; is_valid && field < FIELDS; field++)
		payload->has[field] |= pk_span_u64(
			pk_span_member((struct pk_span){ json.data, json.len }, field_names[field]),
			&payload->values[field]);
	pk_buf_free(&json);
	return failed ? -ENOMEM : 0;
}

int pk_nsys_add_nccl_args(struct pk_nsys *nsys, struct pk_span blob, struct pk_span json)
{
	static const char *const keys[FIELDS] = {
		[BYTES] = "bytes", [PEER] = "peer", [ROOT] = "root"
	};
	struct payload payload = { 0 };
	const uint64_t *values = payload.values;

	read_struct(nsys, blob, &payload);
	if (json.len && read_json(json, &payload) < 0)
		return -ENOMEM;
	/* Only the call that makes a group says how large it is. */
	if (payload.has[GROUP] && payload.has[GROUP_SIZE] &&
	    pk_id_map_set(&nsys->nccl_sizes, values[GROUP], 0, (int32_t)values[GROUP_SIZE]) < 0)
		return -ENOMEM;
	if (payload.has[GROUP])
		pk_emit_arg_group(nsys->emitter, values[GROUP],
				  pk_id_map_get(&nsys->nccl_sizes, values[GROUP], 0));
	for (enum field field = BYTES; field < FIELDS; field++)
		if (payload.has[field])
			pk_emit_arg_number(nsys->emitter, keys[field], values[field]);
	return 0;
}
