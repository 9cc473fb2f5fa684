add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers -fno-math-errno -fno-semantic-interposition)
if(OTDIST_WERROR)
  add_compile_options(-Werror)
endif()
if(OTDIST_SANITIZE)
  # Quick to compile and to run, with line numbers in reports.
  add_compile_options(-Og -g1 -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()
