cmake_minimum_required(VERSION 3.13)
project(contacts C)

add_library(contacts src/contacts.c)
target_include_directories(contacts PUBLIC include)

enable_testing()
add_executable(test_contacts tests/test_contacts.c)
target_link_libraries(test_contacts contacts)
add_test(NAME contacts COMMAND test_contacts)
