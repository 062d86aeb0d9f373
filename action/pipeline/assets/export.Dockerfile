FROM gcr.io/oss-fuzz-base/base-builder
# Install here what the library needs beside the C and C++ libraries.
COPY . $SRC/project
WORKDIR $SRC/project
COPY .clusterfuzzlite/build.sh $SRC/
