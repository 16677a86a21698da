# shellcheck shell=bash disable=SC2034 # The variables are for tests/suites/run.
# The tests of the reference BLAS, for the sake of Fortran's runtime and the vector registers.

packages=(libblas-test)
folder=/usr/lib/x86_64-linux-gnu/blas

list_tests() {
    echo {s,d,c,z}blat{2,3}
}

# Each reads its parameters from a file, and writes its verdicts to another.
command_for() {
    command=(sh -c "$folder/x${1:1}${1:0:1} <$folder/$1.in && cat $1.out")
}

outcomes() {
    cat
}
