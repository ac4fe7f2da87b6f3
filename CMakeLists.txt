cmake_minimum_required(VERSION 3.16)
project(lotusim_xdyn)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
set(dependencies builtin_interfaces geometry_msgs std_msgs)
foreach(dependency ${dependencies})
  find_package(${dependency} REQUIRED)
endforeach()

ament_get_python_install_dir(python_dir)
set(package_dir ${python_dir}/${PROJECT_NAME})

file(GLOB interfaces RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS msg/*.msg srv/*.srv)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES ${dependencies})
ament_export_dependencies(rosidl_default_runtime)

# Message generation has already declared a Python package of this name, and a second
# declaration is an error, so the sources are laid over it.
install(DIRECTORY ${PROJECT_NAME}/ DESTINATION ${package_dir}
  PATTERN "__pycache__" EXCLUDE PATTERN "*.pyc" EXCLUDE)
install(DIRECTORY config DESTINATION ${package_dir})
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME}
  PATTERN "__pycache__" EXCLUDE PATTERN "*.pyc" EXCLUDE)

# These keep their `env python3` line, so they run in the active environment, which has Numba.
file(GLOB scripts LIST_DIRECTORIES false CONFIGURE_DEPENDS scripts/*)
install(PROGRAMS ${scripts} DESTINATION lib/${PROJECT_NAME})

ament_package()
