#include "models/jobs/storage_io.h"

StorageIo storage_io_begin(TimeNs from, double whole_s, double healthy_s) {
    return (StorageIo){.from = from, .left = 1, .whole_s = whole_s, .healthy_s = healthy_s};
}

TimeNs storage_io_end(const StorageIo *io) {
    return clock_after(io->from, io->left * io->whole_s);
}

bool storage_io_set_pace(StorageIo *io, TimeNs now, double whole_s) {
    if (whole_s == io->whole_s || now >= storage_io_end(io))
        return false;
    if (now > io->from) {
        io->left -= clock_seconds(now - io->from) / io->whole_s;
        io->from = now;
    }
    io->whole_s = whole_s;
    return true;
}

double storage_io_lost_s(const StorageIo *io, TimeNs from, TimeNs until) {
    const TimeNs end = storage_io_end(io), first = from > io->from ? from : io->from, last = until < end ? until : end;
    return last > first && io->whole_s > io->healthy_s ? clock_seconds(last - first) * (1 - io->healthy_s / io->whole_s)
                                                       : 0;
}
