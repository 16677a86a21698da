# Indexes lines of a word and a number under a hail of signals, and has forked children sum them up.
use strict;
use warnings;
use Digest::MD5 qw(md5_hex);
use Storable qw(dclone);
use Time::HiRes qw(ualarm);

my @lines = <STDIN>;
my ($ticks, $done, %index) = (0, 0);
# Each signal asks for the next, since perl dies if 120 come during one operation. The handler stays,
# since perl complains of a signal that comes while it is being replaced.
$SIG{ALRM} = sub { $ticks++; ualarm(1000) unless $done };
ualarm(1000);
for (@lines) {
    my ($group, $rest, $number) = /^(w.)(\w*) (\d+)$/ or die "bad line: $_";
    push @{ $index{$group}{$rest} }, $number;
}
my $copy = dclone(\%index);
$done = 1;
ualarm(0);
die "no signal came" unless $ticks;

for my $group (sort keys %index) {
    my $pid = open(my $child, '-|') // die "fork: $!";
    if (!$pid) {
        my $words = $copy->{$group};
        print md5_hex(map { "$_=@{ $words->{$_} };" } sort keys %$words);
        exit;
    }
    my $total = eval 'sub { scalar map { @$_ } values %{ $_[0] } }' or die $@;
    print "$group ", $total->($index{$group}), ' ', <$child>, "\n";
    close $child or die "child: $?";
}
