/* SPDX-License-Identifier: MIT */
/* The commands of the multicall program. Each returns its exit status. */
#pragma once

int cmd_merge(int argc, char **argv);
int cmd_info(int argc, char **argv);
int cmd_events(int argc, char **argv);
int cmd_join(int argc, char **argv);
