/* SPDX-License-Identifier: MIT */
#include "libperfevents/convert/stage.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/error.h"
#include "common/io.h"

int pk_ev_stage_protect(struct pk_ev_stage *stage, const char *input, struct pk_error *err)
{
	if (PK_GROW(stage->inputs, stage->input_capacity, stage->input_count + 1) < 0)
		return pk_fail_nomem(err);
	if (stat(input, &stage->inputs[stage->input_count]) == 0)
		stage->input_count++;
	return 0;
}

static int make_folder(struct pk_ev_stage *stage, const char *path, size_t len,
		       struct pk_error *err)
{
	char *folder = strndup(path, len);
	struct stat st;
	int r = 0;

	if (!folder ||
	    PK_GROW(stage->new_folders, stage->folder_capacity, stage->folder_count + 1) < 0) {
		r = pk_fail_nomem(err);
	} else if (mkdir(folder, 0777) == 0) {
		stage->new_folders[stage->folder_count++] = folder;
		return 0;
	} else {
		r = pk_fail_errno(err, "cannot make the folder %s", folder);
		if (stat(folder, &st) == 0 && S_ISDIR(st.st_mode))
			r = 0;
	}
	free(folder);
	return r;
}

int pk_ev_stage_folder(struct pk_ev_stage *stage, const char *path, struct pk_error *err)
{
	int r = 0;

	for (size_t len = 0; r == 0 && path[len];) {
		len += strspn(path + len, "/");
		len += strcspn(path + len, "/");
		r = make_folder(stage, path, len, err);
	}
	return r;
}

static bool is_input(const struct pk_ev_stage *stage, const char *path)
{
	struct stat st;

	if (stat(path, &st) < 0)
		return false;
	for (size_t i = 0; i < stage->input_count; i++)
		if (pk_same_file(&st, &stage->inputs[i]))
			return true;
	return false;
}

int pk_ev_stage_file(struct pk_ev_stage *stage, const char *path, const struct pk_buf *text,
		     struct pk_error *err)
{
	struct pk_output *file;
	int r;

	if (text->failed || PK_GROW(stage->files, stage->file_capacity, stage->file_count + 1) < 0)
		return pk_fail_nomem(err);
	if (is_input(stage, path))
		return pk_fail(
			err, -EEXIST,
			"%s is an input and would be overwritten; choose another output folder",
			path);
	file = &stage->files[stage->file_count];
	r = pk_output_open(file, path, err);
	if (r < 0)
		return r;
	stage->file_count++;
	r = pk_output_write(file, text->data, text->len, err);
	return r < 0 ? r : pk_output_close(file, err);
}

int pk_ev_stage_commit(struct pk_ev_stage *stage, struct pk_error *err)
{
	for (size_t i = 0; i < stage->file_count; i++) {
		int r = pk_output_commit(&stage->files[i], err);

		if (r < 0)
			return r;
	}
	while (stage->folder_count)
		free(stage->new_folders[--stage->folder_count]);
	return 0;
}

void pk_ev_stage_free(struct pk_ev_stage *stage)
{
	for (size_t i = 0; i < stage->file_count; i++)
		pk_output_discard(&stage->files[i]);
	while (stage->folder_count--) {
		rmdir(stage->new_folders[stage->folder_count]);
		free(stage->new_folders[stage->folder_count]);
	}
	free(stage->inputs);
	free(stage->new_folders);
	free(stage->files);
	*stage = (struct pk_ev_stage){ 0 };
}
