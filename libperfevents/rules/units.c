/* SPDX-License-Identifier: MIT */
/* The tables restate Intel's data: see NOTICE. */
#include "libperfevents/rules/rules.h"

#include "common/text.h"
#include "libperfevents/rules/defects.h"

/* The event code by which the kernel knows a fixed or free-running uncore counter. */
#define SPECIAL_COUNTER "0xff"

struct renaming {
	const char *from;
	const char *to;
};

static const struct renaming unit_aliases[] = {
	{ "CBO", "CBOX" }, { "QPI LL", "QPI" }, { "SBO", "SBOX" }, { "UPI LL", "UPI" }, { 0 },
};

/* Any other unit's PMU is "uncore_" and its alias or name in lower case. */
static const struct renaming irregular_pmus[] = {
	{ "iMPH-U", "uncore_arb" },	{ "L3PMC", "amd_l3" },	   { "DFPMC", "amd_df" },
	{ "UMCPMC", "amd_umc" },	{ "CPU-M-CF", "cpum_cf" }, { "CPU-M-SF", "cpum_sf" },
	{ "PAI-CRYPTO", "pai_crypto" }, { "PAI-EXT", "pai_ext" },  { 0 },
};

/* The units of Arm systems that are their PMU's name already. */
static const char *const plain_pmus[] = {
	"ali_drw",	 "arm_cmn",	  "hisi_sccl,ddrc",
	"hisi_sccl,hha", "hisi_sccl,l3c", "hisi_sicl,cpa",
	"imx8_ddr",	 "imx9_ddr",	  NULL,
};

static const struct renaming occupancy_filters[] = {
	{ "C0", "occ_sel=1" },
	{ "C3", "occ_sel=2" },
	{ "C6", "occ_sel=3" },
	{ 0 },
};

static const struct free_running_rule {
	unsigned trait;
	const char *unit;
	const char *word; /* in the event's name */
	unsigned type;
	bool has_parts; /* the counter's index is the number after PART */
} free_running_rules[] = {
	{ PK_EV_CLIENT_FREE_RUNNING, "imc_free_running", "TOTAL", 1, false },
	{ PK_EV_CLIENT_FREE_RUNNING, "imc_free_running", "RDCAS", 2, false },
	{ PK_EV_CLIENT_FREE_RUNNING, "imc_free_running", "WRCAS", 3, false },
	{ PK_EV_SERVER_FREE_RUNNING, "iio_free_running", "CLOCKTICKS", 1, false },
	{ PK_EV_SERVER_FREE_RUNNING, "iio_free_running", "BANDWIDTH_IN", 2, true },
	{ PK_EV_SERVER_FREE_RUNNING, "iio_free_running", "BANDWIDTH_OUT", 3, true },
	{ PK_EV_SERVER_FREE_RUNNING, "imc_free_running", "CLOCKTICKS", 1, false },
};

static const char *renamed(const struct renaming *table, const char *name, const char *otherwise)
{
	for (; table->from; table++)
		if (pk_ev_is(name, table->from))
			return table->to;
	return otherwise;
}

bool pk_ev_is_core_unit(const char *unit)
{
	static const char *const cores[] = { "cpu", "cpu_atom", "cpu_core", "cpu_lowpower", NULL };

	return !unit || pk_ev_is_one_of(unit, cores);
}

const char *pk_ev_pmu(struct pk_ev_pool *pool, const char *unit)
{
	const char *pmu = renamed(irregular_pmus, unit, NULL);

	if (pk_ev_is_core_unit(unit))
		return unit ? unit : "cpu";
	if (pmu)
		return pmu;
	if (pk_ev_is_one_of(unit, plain_pmus))
		return unit;
	return pk_ev_format(pool, "uncore_%s",
			    pk_ev_lower(pool, renamed(unit_aliases, unit, unit)));
}

static int select_occupancy(struct pk_ev_record *event, struct pk_error *err)
{
	const char *name = pk_ev_name(event);
	const char *filter = renamed(occupancy_filters, name + strlen(name) - strlen("C0"), NULL);

	if (!pk_ev_is(pk_ev_get(event, "Unit"), "PCU"))
		return pk_ev_refuse(event, "Unit", err, "must be PCU for such an event");
	if (pk_ev_get(event, "Filter"))
		return pk_ev_refuse(event, "Filter", err, "must be blank for such an event");
	if (!filter)
		return pk_ev_refuse(event, "EventName", err, "must end in C0, C3 or C6");
	pk_ev_overrule_umask(event, NULL);
	pk_ev_set(event, "Filter", filter);
	return 0;
}

static const char *socket_clock_unit(unsigned traits)
{
	if (traits & PK_EV_CLOCK_IN_CBOX)
		return "cbox_0";
	return traits & PK_EV_CLOCK_IN_CNCU ? "CNCU" : "CLOCK";
}

/* The digits that follow mark and precede end, or NULL. */
static const char *digits_between(const struct pk_ev_record *event, const char *mark,
				  const char *end)
{
	for (const char *at = pk_ev_name(event); (at = strstr(at, mark)); at++) {
		const char *digits = at + strlen(mark);
		size_t len = strspn(digits, PK_EV_DIGITS);

		if (len && pk_starts_with(digits + len, end))
			return pk_ev_copy(event->pool, digits, len);
	}
	return NULL;
}

static bool free_running_umask(const struct pk_ev_record *event, const char *unit, unsigned traits,
			       uint64_t *umask)
{
	const char *part = digits_between(event, "PART", "");

	for (size_t i = 0; i < PK_COUNT(free_running_rules); i++) {
		const struct free_running_rule *rule = &free_running_rules[i];
		uint64_t index = 0;

		if (!(traits & rule->trait) || !pk_starts_with(unit, rule->unit) ||
		    !pk_ev_has(pk_ev_name(event), rule->word))
			continue;
		if (rule->has_parts && !(part && pk_ev_parse_number(part, 10, &index)))
			return false;
		*umask = rule->type << 4 | index;
		return true;
	}
	return false;
}

static int select_free_running(struct pk_ev_record *event, unsigned traits, struct pk_error *err)
{
	const char *box = pk_ev_get(event, "Unit"), *channel = digits_between(event, "_MC", "_");
	const char *unit = pk_ev_format(event->pool, "%s_free_running%s%s",
					pk_ev_lower(event->pool, box ? box : ""),
					channel ? "_" : "", channel ? channel : "");
	uint64_t umask;

	if (!free_running_umask(event, unit, traits, &umask))
		return pk_ev_refuse(event, "CounterType", err,
				    "no rule gives this free-running counter's number");
	pk_ev_set(event, "Unit", unit);
	pk_ev_set(event, "EventCode", SPECIAL_COUNTER);
	pk_ev_overrule_umask(event, pk_ev_hex(event->pool, umask));
	return 0;
}

int pk_ev_convert_unit(struct pk_ev_record *event, unsigned traits, struct pk_error *err)
{
	const char *unit = pk_ev_get(event, "Unit"), *name = pk_ev_name(event);
	const char *alias = renamed(unit_aliases, unit, NULL);
	const char *counter = pk_ev_get(event, "Counter");
	int r = 0;

	if (alias)
		pk_ev_set(event, "Unit", alias);
	else if (pk_ev_is(unit, "NCU") && pk_ev_is(name, "UNC_CLOCK.SOCKET"))
		pk_ev_set(event, "Unit", socket_clock_unit(traits));
	else if (unit && (traits & PK_EV_OCCUPANCY_SELECT) &&
		 pk_starts_with(name, "UNC_P_POWER_STATE_OCCUPANCY"))
		r = select_occupancy(event, err);
	if (r == 0 && pk_ev_is(pk_ev_get_clean(event->input, "CounterType"), "FREERUN"))
		r = select_free_running(event, traits, err);
	if (counter && pk_ev_is_any_case(counter, "fixed")) {
		pk_ev_set(event, "EventCode", SPECIAL_COUNTER);
		pk_ev_overrule_umask(event, NULL);
	}
	return r;
}
