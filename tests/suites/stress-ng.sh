# shellcheck shell=bash disable=SC2034 # The variables are for tests/suites/run.
# stress-ng's stressors, each checking its own results. They are named one by one, because others
# exhaust the machine, drive its devices, run random code or send packets.

packages=(stress-ng)

list_tests() {
    # Signals and contexts
    echo alarm bad-altstack context fp-error itimer kill longjmp priv-instr regs sigabrt sigchld \
        sigfd sigfpe sigio signal signest sigpending sigpipe sigq sigrt sigsegv sigsuspend sigtrap \
        timer timerfd usersyscall vm-segv
    # Memory
    echo fault madvise malloc memfd mincore misaligned mmap mmapaddr mmapfixed mprotect mremap \
        msync munmap pagemove pkey remap seal shm shm-sysv stackmmap userfaultfd vm vm-addr vm-rw \
        vm-splice
    # System calls
    echo aio aiol cap clock close dup epoll eventfd fcntl fifo fsize fstat futex get getdent \
        getrandom inotify io-uring kcmp lockf membarrier mq msg nanosleep personality pidfd pipe \
        poll prctl pty rlimit rseq seccomp sem sem-sysv sendfile set sockfd sockpair splice \
        sysbadaddr tee vdso x86syscall
    # Threads and processes
    echo dynlib exit-group fork mutex pthread ptrace session spawn switch vfork wait
    # Data structures in the heap
    echo hsearch list randlist skiplist sparsematrix tree tsearch zlib
}

command_for() {
    command=(stress-ng "--$1" 1 --verify --timeout 2 --oomable)
    case $1 in
    epoll) command+=(--epoll-domain unix) ;;
    malloc) command+=(--malloc-max 4096 --malloc-pthreads 2) ;;
    memfd) command+=(--memfd-bytes 16M) ;;
    mmap | mremap | msync | shm | shm-sysv | userfaultfd | vm | vm-rw) command+=("--$1-bytes" 16M) ;;
    pthread) command+=(--pthread-max 32) ;;
    esac
}

outcomes() {
    sed -En 's/^stress-ng: (fail|error): +\[[0-9]+\] /\1: /p' | sed -E 's/(0x)?[0-9][0-9a-f]*/N/g' |
        sort -u
}
