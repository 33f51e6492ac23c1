# Answers as a Slurm command would have at the end of a recording:  recorded-command.pl DIR COMMAND ARGUMENT...
# sacct and squeue were recorded as tables, from which this takes the columns and the jobs that are asked for.
use strict;
use warnings;

my ($dir, $command, @arguments) = @ARGV;
my %option = map { /^--([^=]+)(?:=(.*))?$/s ? ($1, $2 // 1) : () } @arguments;
my ($from, $to) = map { $_ && 0 + `date -u -d $_ +%s` } @option{qw(starttime endtime)};

sub recorded {
    open(my $file, '-|', 'gzip', '-dc', "$dir/$_[0].gz") or die "$_[0]: $!\n";
    local $/;
    return scalar <$file>;
}

sub table {
    my ($head, @lines) = map { [split /\^\|\^/, $_, -1] } split /\^\|\^\n/, recorded($_[0]);
    return $head, map { my %row; @row{map { lc } @$head} = @$_; \%row } @lines;
}

sub cell { $_[0]{lc $_[1]} // die "$command: the recording has no column $_[1]\n" }

# By id, by the state at the end, and by the window in which a run was eligible or ended.
sub selected {
    my ($run) = @_;
    my ($eligible, $end) = map { /^\d+$/ ? $_ : 9**9**9 } @$run{qw(eligible end)};
    my %ids = map { $_ => 1 } $run->{jobidraw}, $run->{jobid} =~ /^(\d+)/;
    return 0 if $option{jobs} && !grep { $ids{$_} } split /,/, $option{jobs};
    return 0 if $from && $end < $from;
    return $end <= $to if $option{state};
    return $option{jobs} || $eligible <= ($to || time);
}

if ($command eq 'sacct') {
    my ($head, @rows) = table('sacct');
    if ($option{version}) { print recorded('sacct-version'); exit }
    if ($option{helpformat}) { print "@$head\n"; exit }
    my $wanted;
    for my $row (@rows) {
        my $is_step = $row->{jobidraw} =~ /\./;
        $wanted = selected($row) unless $is_step;
        next if !$wanted || $is_step && $option{allocations};
        print map({ cell($row, $_) . $option{delimiter} } split /,/, $option{format}), "\n";
    }
} elsif ($command eq 'squeue') {
    my (undef, @rows) = table('squeue');
    my %asked = map { $_ => 1 } split /,/, $option{jobs} // '';
    for my $row (grep { !%asked || $asked{$_->{jobid}} || $asked{$_->{arrayjobid}} } @rows) {
        print map({ /^([^:]+):0(.*)/s ? cell($row, $1) . $2 : die "squeue: cannot print $_\n" } split /,/, $option{Format}), "\n";
    }
} else {
    print recorded($command eq 'scontrol' ? "scontrol-$arguments[-1]" : $command);
}
