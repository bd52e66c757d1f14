# The pages about the whole toolkit. Each library's fragment lists its own.
dist_doc_DATA += README.md docs/architecture.md docs/embedding.md docs/performance.md

imagesdir = $(docdir)/images
dist_images_DATA = docs/images/merge.png docs/images/speed.svg

examplesdir = $(docdir)/examples
dist_examples_DATA = docs/examples/info.c docs/examples/perfevents.c docs/examples/slices.c \
	docs/examples/trace.c docs/examples/dispatch_logs.c
