project('words', 'c')
words = shared_library('words', 'words.c')
foreach name : ['tidy', 'leaky']
  test(name, executable(name, name + '.c', link_with: words))
endforeach
