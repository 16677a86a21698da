#ifndef WORDS_H
#define WORDS_H

char *word_new(const char *text);

#endif
