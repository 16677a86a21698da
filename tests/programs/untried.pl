# Usage: perl untried.pl TRIALS.c FILE...
# Prints the system calls in the files that match no row of the table, and fails if there are any.
use strict;
use warnings;

# The arguments that choose an operation, counted from 1, as in operation_of. mprotect is left out:
# its callers pass a variable, and each protection short of executable has a row.
my %choosers = (
    clone => [1], prctl => [1], socket => [1, 2],
    map({ $_ => [2] } qw(fcntl futex ioctl)),
    map({ $_ => [3] } qw(getsockopt madvise openat prlimit64 setsockopt)),
);

sub slurp {
    open my $file, '<', $_[0] or die "$_[0]: $!\n";
    local $/;
    return <$file> =~ s{/\*.*?\*/}{$& =~ tr/\n//cdr}gesr;
}

# Takes the text of a call's number and arguments.
sub signature {
    my $text = $_[0] =~ s/\s+//gr;
    1 while $text =~ s/\([^()]*\)/_/g;
    my ($number, @arguments) = split /,/, $text;
    my @chosen = map { $arguments[$_ - 1] // 0 } @{ $choosers{ $number =~ s/^SYS_//r } // [] };
    @chosen = $chosen[0] =~ /O_(?:WRONLY|RDWR)/ ? $& : 'O_RDONLY' if $number eq 'SYS_openat';
    @chosen = $chosen[0] =~ /^(?:0|NULL)$/ ? 'get' : 'set' if $number eq 'SYS_prlimit64';
    return join ' ', $number, map { join '|', sort split /\|/ } @chosen;
}

my $table = slurp(shift);
my %tried;
$tried{ signature("$1,$2") } = 1 while $table =~ /\{\{(SYS_\w+),\s*\{(.*?)\}\}/gs;

my $failed = 0;
for my $path (@ARGV) {
    my $code = slurp($path);
    while ($code =~ /(?<!define\ )\b(os_syscall|(?:os_attempt|os_perform|sandbox_\w+)\(\s*SYSTEM_CALL)
                     (\((?:[^()]++|(?2))*\))/gx) {
        my ($how, $inside, $before) = ($1, substr($2, 1, -1), substr $code, 0, $-[0]);
        my $call = signature($inside);
        my $fault = $how =~ /^os_perform/ ? $path !~ /scout\.c$/ && "os_perform is for the program's calls"
            : !$tried{$call} && $call ne '__VA_ARGS__' && "$call has no trial";
        next unless $fault;
        printf "%s:%d: %s\n", $path, 1 + $before =~ tr/\n//, $fault;
        $failed = 1;
    }
}
exit $failed;
