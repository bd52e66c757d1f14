/* SPDX-License-Identifier: MIT */
/* A file's name. Slices are opened by a name rebuilt from its parts, so the two must agree. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/buf.h"
#include "common/text.h"
#include "libslices/name.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len)
{
	char *path = strndup((const char *)data, len), *rebuilt = NULL;
	struct piece_name name;

	if (path && pk_slices_parse_name(path, &name) == 1)
		rebuilt = pk_format("%.*s" SLICE_MARK "%0*" PRIu64, (int)name.stream_len, path,
				    (int)name.digits, name.number);
	if (rebuilt && (!pk_starts_with(path, rebuilt) ||
			(name.kind == PIECE_SLICE) != (strcmp(path, rebuilt) == 0)))
		abort();
	free(rebuilt);
	free(path);
	return 0;
}
