# Joins each page's markup and scripts into one file, which the C code embeds. The scripts are
# modules, listed after those that they import, and become one.
set(pages ${PROJECT_BINARY_DIR}/pages)
file(GLOB web_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/web/*.*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${web_files})
configure_file(web/style.css ${pages}/style.css COPYONLY)
file(READ web/style.css style)

function(join_page name)
  file(READ web/${name}.html page)
  string(REPLACE "<link rel=\"stylesheet\" href=\"style.css\">" "<style>${style}</style>" page "${page}")
  string(APPEND page "<script type=\"module\">\n")
  foreach(module ${ARGN} ${name})
    file(READ web/${module}.js script)
    string(REGEX REPLACE "\nimport [^;]*;" "" script "${script}")
    string(REPLACE "\nexport " "\n" script "${script}")
    string(APPEND page "${script}")
  endforeach()
  file(WRITE ${pages}/${name}.draft "${page}</script>\n")
  configure_file(${pages}/${name}.draft ${pages}/${name}.html COPYONLY)
endfunction()

set(map_modules dom canvas map_data map_plot spectrum_plot ranking account map_panel)
join_page(map_report ${map_modules} map_mesh)
join_page(map_live ${map_modules} feed)
join_page(charts dom canvas line_chart)
join_page(scene_report dom canvas scene_plots scene_traces)
join_page(scene_live dom canvas scene_plots feed)
set_source_files_properties(
  src/output/html.c src/output/map/charts.c src/output/map/report.c src/output/scene/report.c cli/live/server.c
  PROPERTIES OBJECT_DEPENDS "${web_files}")
