project('circle', 'c', default_options: ['warning_level=3', 'werror=true'])

cc = meson.get_compiler('c')
assert(cc.get_id() == 'gcc')
assert(cc.has_function('strnlen') and not cc.has_function('no_such_function'))
assert(cc.has_argument('-Wshadow') and not cc.has_argument('-Wno-such-thing-ever'))
assert(cc.has_function_attribute('noreturn') and not cc.has_function_attribute('dllexport'))

circle = both_libraries('circle', 'src/circle.c', dependencies: cc.find_library('m'))
executable(
  'main',
  'src/main.c',
  c_args: ['-DHAVE_STRNLEN=1', '-DSIZEOF_LONG=@0@'.format(cc.sizeof('long'))],
  link_with: circle,
)
