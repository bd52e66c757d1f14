/* SPDX-License-Identifier: MIT */
/* Tells a device's processes from the host's, and names the device. */
#include "common/text.h"
#include "libtrace/classify/classify.h"

static const struct {
	const char *start;
	enum pk_process_kind kind;
} known[] = {
	{ "HCCL", PK_PROCESS_COLLECTIVES },
	{ "Communication", PK_PROCESS_COLLECTIVES },
	{ "Ascend Hardware", PK_PROCESS_DEVICE },
	{ "Overlap Analysis", PK_PROCESS_ANALYSIS },
	{ "/device:", PK_PROCESS_DEVICE },
	{ "GPU", PK_PROCESS_DEVICE },
	{ "NPU", PK_PROCESS_DEVICE },
	{ "TPU", PK_PROCESS_DEVICE },
	{ "XPU", PK_PROCESS_DEVICE },
	{ "COPY", PK_PROCESS_DEVICE },
};

static enum pk_process_kind kind_by_name(const char *name)
{
	for (size_t i = 0; i < PK_COUNT(known); i++)
		if (pk_starts_with(name, known[i].start) &&
		    !pk_is_letter(name[strlen(known[i].start)]))
			return known[i].kind;
	return PK_PROCESS_OTHER;
}

/* Without the label that an earlier merge put before it. NULL if it has none. */
static const char *own_name(const struct pk_source *source, const struct pk_process *process)
{
	const char *label = source->traces[process->trace_number].old_label, *name = process->name;

	if (!name)
		return process->key[strspn(process->key, "-0123456789" PK_ABSENT_KEY)]
			       ? process->key
			       : NULL;
	if (label && pk_starts_with(name, label) && pk_starts_with(name + strlen(label), ": "))
		name += strlen(label) + strlen(": ");
	return name;
}

enum pk_process_kind pk_process_kind(const struct pk_source *source,
				     const struct pk_process *process)
{
	const char *name = own_name(source, process);

	return name ? kind_by_name(name) : PK_PROCESS_OTHER;
}

/* A merge puts them in parentheses after the name, and protobuf keeps nothing else of them. */
struct pk_span pk_process_labels(const struct pk_source *source, const struct pk_process *process)
{
	const char *name = process->name, *open;

	if (process->labels)
		return pk_span_of(process->labels);
	open = source->is_merge && source->format && name ? strrchr(name, '(') : NULL;
	if (!open || !pk_ends_with(name, ")"))
		return pk_span_of("");
	return (struct pk_span){ open + 1, strlen(open) - strlen("()") };
}

bool pk_is_device_track(const struct pk_source *source, const struct pk_track *track)
{
	const struct pk_process *process = &source->processes[track->process];

	/* Kineto names each process after the program, and only its labels say "GPU 0". */
	return track->has_device_work || pk_process_kind(source, process) != PK_PROCESS_OTHER ||
	       kind_by_name(pk_process_labels(source, process).at) != PK_PROCESS_OTHER;
}

/* Finds "GPU 0", "GPU0" or "GPU:0", and gives its kind and its number. */
static bool find_device(const char *text, const char **kind, struct pk_span *number)
{
	for (const char *p = text; p && (p = strstr(p, "PU")); p++) {
		*number = pk_span_of(p + 2 + (p[2] == ' ' || p[2] == ':'));
		number->len = pk_span_digits(*number);
		if (p > text && strchr("GNTX", p[-1]) && number->len) {
			*kind = p - 1;
			return true;
		}
	}
	return false;
}

char *pk_device_name(const struct pk_source *source, const struct pk_process *process)
{
	const char *name = own_name(source, process), *kind;
	struct pk_span number;

	if (find_device(process->labels, &kind, &number) || find_device(name, &kind, &number))
		return pk_format("%.3s %.*s", kind, PK_QUOTED(number));
	if (name && pk_starts_with(name, "HCCL ") && pk_is_digit(name[strlen("HCCL ")]))
		return pk_format("NPU %s", name + strlen("HCCL "));
	/* Perfetto's format has the labels in the name. */
	if (name && strstr(name, " (NPU)"))
		return strdup("NPU");
	if (process->labels || name)
		return pk_unescape(pk_span_of(process->labels ? process->labels : name));
	return strcmp(process->key, PK_ABSENT_KEY) == 0 ? strdup("no pid")
							: pk_format("pid %s", process->key);
}

const char *pk_device_kind(const char *device_name)
{
	static const char *const kinds[] = { "NPU", "TPU", "XPU" };

	for (size_t i = 0; i < PK_COUNT(kinds); i++)
		if (pk_starts_with(device_name, kinds[i]))
			return kinds[i];
	return pk_starts_with(device_name, "Ascend") ? "NPU" : "GPU";
}
