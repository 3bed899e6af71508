// Uses the host's own libraries before and after irtrace has used the package's.

extern "C" bool Check();
extern "C" bool Compile();

int main() { return Check() && Compile() && Check() ? 0 : 1; }
