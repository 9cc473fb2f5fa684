# Joins the report's files into one page, as a string literal that catalog/page.cpp includes.
foreach(file page.html page.css charts.js sections.js)
  string(MAKE_C_IDENTIFIER ${file} name)
  file(READ ${CMAKE_CURRENT_LIST_DIR}/${file} ${name})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/${file})
endforeach()
string(CONFIGURE "${page_html}" page @ONLY)
file(CONFIGURE OUTPUT page/page.html.inc CONTENT "R\"page(@page@)page\"\n" @ONLY)
set_property(SOURCE catalog/page.cpp APPEND PROPERTY
  INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/page)
