/* SPDX-License-Identifier: MIT */
/* Leads someone who gave a path to the wrong command to the right one. */
#pragma once

/* Prints "PURPOSE, run: BEFORE PATH AFTER". after is empty, or starts with a space. */
void hint_command(const char *purpose, const char *before, const char *path, const char *after);
/* Names prof-merge for a path that may hold traces, and prof-info for a log of kernels. */
void hint_for_recording(const char *path);
