# Splits lines into words and builds an inverted index: index.pl LINES
use strict;
use warnings;

my $lines = shift;
for my $round (1 .. 4) {
    my %index;
    for my $line (1 .. $lines) {
        my $text = join ' ', map { 'w' . $line * $_ * $round % 20011 } 1 .. 8;
        push @{ $index{$_} }, { line => $line, text => $text } for split / /, $text;
    }
    my @words = sort keys %index;
    print scalar(@words), " $index{ $words[-1] }[0]{text}\n";
}
