/* SPDX-License-Identifier: MIT */
#include "common/options.h"

#include <string.h>

#include "common/error.h"

PK_SHARED int pk_options_copy(void *ours, size_t our_size, const void *theirs, struct pk_error *err)
{
	const unsigned char *bytes = theirs;
	size_t their_size;

	memset(ours, 0, our_size);
	memcpy(ours, &our_size, sizeof(our_size));
	if (!theirs)
		return 0;
	memcpy(&their_size, theirs, sizeof(their_size));
	if (their_size < sizeof(their_size))
		return pk_fail(err, -EINVAL, "the options' size field is not set");
	for (size_t i = our_size; i < their_size; i++)
		if (bytes[i])
			return pk_fail(err, -EINVAL,
				       "an option is set that profkit %s does not know",
				       pk_version());
	memcpy((char *)ours + sizeof(size_t), bytes + sizeof(size_t),
	       PK_MIN(our_size, their_size) - sizeof(size_t));
	return 0;
}
