#include "parse.h"

#include <string.h>

enum status { STATUS_OK, STATUS_EMPTY, STATUS_TOO_LONG };

struct user
{
	int id;
	char login[12];
};

static enum status set_login(struct user *user, const char *login)
{
	if (login[0] == '\0')
	{
		return STATUS_EMPTY;
	}
	if (strlen(login) > 200)
	{
		return STATUS_TOO_LONG;
	}
	/* Keep a copy. */
	strcpy(user->login, login);
	return STATUS_OK;
}

int parse(const char *text, size_t size)
{
	struct user user = {(int)size, ""};
	return set_login(&user, text) == STATUS_OK ? (int)strlen(user.login) : -1;
}
