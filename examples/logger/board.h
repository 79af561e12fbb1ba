void print(const char *text);
/* Prints a line that ends in the number. */
void print_number(const char *text, unsigned number);
/* Prompts for a line, and says whether it was `wanted`. */
int read_command(const char *prompt, const char *wanted);
/* Degrees Celsius, or -1 while the sensor is busy. */
int read_sensor(void);
