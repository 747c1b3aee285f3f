void round(int *counter) { ++*counter; }
