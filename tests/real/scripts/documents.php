<?php
// The extensions, libxml2 and Oniguruma free and resize what PHP and libc have allocated.

$digest = hash_init('sha256');
for ($round = 0; $round < 40; $round++) {
    $document = new DOMDocument('1.0', 'UTF-8');
    $shelf = $document->appendChild($document->createElement('shelf'));
    for ($number = 0; $number < 300; $number++) {
        $book = $shelf->appendChild($document->createElement('book', "Größe $round, café $number"));
        $book->setAttribute('pages', (string) ($number * 37 % 500));
    }
    foreach ((new DOMXPath($document))->query('//book[@pages > 400]') as $book) {
        $shelf->removeChild($book);
    }
    if ($round == 20) {
        fgets(STDIN);
    }
    $text = $document->saveXML();

    foreach (simplexml_load_string($text)->book as $book) {
        $title = mb_ereg_replace('É ([0-9]+)', 'E-\1', mb_strtoupper((string) $book));
        hash_update($digest, mb_convert_encoding($title, 'UTF-16LE', 'UTF-8'));
    }
    xml_parse_into_struct(xml_parser_create(), $text, $elements);
    hash_update($digest, (string) count($elements));
}
echo $title, "\n", hash_final($digest), "\n";
